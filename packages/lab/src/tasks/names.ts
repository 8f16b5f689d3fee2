/** Apart from the rest, so that declaring a command's options loads no task. */
export const PUBLIC_TASKS = ['humaneval', 'ciar', 'commonmt', 'faireval', 'gsm8k', 'llmbar'] as const;
export const TASK_NAMES = [...PUBLIC_TASKS, 'game', 'custom'] as const;

export type PublicTask = (typeof PUBLIC_TASKS)[number];
export type TaskName = (typeof TASK_NAMES)[number];

export const DEFAULT_TASKS_DIR = '.venire/tasks';
