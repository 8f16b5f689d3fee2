import type { VNode } from 'preact';

const RING = 'M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2';

const PATHS = {
  check: 'M3 8.5l3.2 3.2L13 4.5',
  cross: 'M4 4l8 8M12 4l-8 8',
  undo: 'M6 3L3 6l3 3M3 6h6.5a3.5 3.5 0 0 1 0 7H6',
  question: 'M5.5 5.5a2.5 2.5 0 1 1 3.6 2.3C8.4 8.2 8 8.7 8 9.6M8 12.8v.1',
  alert: 'M8 2.2l6.3 11H1.7zM8 6.5v3M8 11.3v.1',
  clock: `${RING}M8 5v3.2l2 1.3`,
  stop: `${RING}M3.8 3.8l8.4 8.4`,
  dash: 'M4 8h8',
  search: 'M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M10.5 10.5L14 14',
  contrast: `${RING}v12M8 5h4.8M8 8h6M8 11h4.8`,
  pause: 'M5.5 3.5v9M10.5 3.5v9',
  play: 'M5 3l8 5-8 5z',
  download: 'M8 2.5v8M4.5 7.5L8 11l3.5-3.5M3 13.5h10',
  seal: 'M8 1.8l5.2 2v4c0 3.2-2.2 5.4-5.2 6.4-3-1-5.2-3.2-5.2-6.4v-4zM5.8 8l1.6 1.6 2.9-3.2',
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): VNode {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
