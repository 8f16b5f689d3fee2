/** Where each public task comes from. A commit pins the files, and a hash checks what arrives. */

export const PUBLIC_TASKS = ['humaneval', 'ciar', 'commonmt', 'faireval', 'gsm8k', 'llmbar'] as const;
export type PublicTask = (typeof PUBLIC_TASKS)[number];

export interface SourceFile {
  /** The path within the source's `folder`, and within the task's own folder. */
  name: string;
  sha256?: string;
}

export interface Source {
  repository: string;
  commit: string;
  folder: string;
  licence: string;
  files: [SourceFile, ...SourceFile[]];
}

export const FAIREVAL_FILES = {
  questions: 'question.jsonl',
  first: 'answer/answer_gpt35.jsonl',
  second: 'answer/answer_vicuna-13b.jsonl',
  labels: 'review/review_gpt35_vicuna-13b_human.txt',
};

export const SOURCES: Record<PublicTask, Source> = {
  humaneval: {
    repository: 'openai/human-eval',
    commit: '6d43fb980f9fee3c892a914eda09951f772ad10d',
    folder: 'data',
    licence: 'MIT',
    files: [
      {
        name: 'HumanEval.jsonl.gz',
        sha256: 'b796127e635a67f93fb35c04f4cb03cf06f38c8072ee7cee8833d7bee06979ef',
      },
    ],
  },
  ciar: {
    repository: 'Skytliang/Multi-Agents-Debate',
    commit: '022a7a8eecda85844d336e9064cc556edb0445b3',
    folder: 'data/CounterintuitiveQA',
    licence: 'GPL-3.0',
    files: [
      { name: 'CIAR.json', sha256: '129c0fe130612d7673ba94603074df9f62a97b843da8eb9736288b291e8d9b52' },
    ],
  },
  commonmt: {
    repository: 'tjunlp-lab/CommonMT',
    commit: '806f68dbb74c1386c3006f99ffadb3bf6e2aafa2',
    folder: 'commonMT test suite',
    licence: 'CC BY-SA 4.0',
    files: [
      {
        name: 'lexical ambiguity.csv',
        sha256: '07c2e89e63d9eebab8298d627e089de2047428c847231a22d97bdab4c2a5fb8b',
      },
    ],
  },
  faireval: {
    repository: 'i-Eval/FairEval',
    commit: '453c117a69159fd7b7de2f4e0519bac57bee21f4',
    folder: '',
    licence: 'none stated, so ask its authors before you pass it on',
    // No hashes are on record for these.
    files: [
      { name: FAIREVAL_FILES.questions },
      { name: FAIREVAL_FILES.first },
      { name: FAIREVAL_FILES.second },
      { name: FAIREVAL_FILES.labels },
    ],
  },
  gsm8k: {
    repository: 'openai/grade-school-math',
    commit: '3101c7d5072418e28b9008a6636bde82a006892c',
    folder: 'grade_school_math/data',
    licence: 'MIT',
    files: [
      { name: 'test.jsonl', sha256: '3730d312f6e3440559ace48831e51066acaca737f6eabec99bccb9e4b3c39d14' },
    ],
  },
  llmbar: {
    repository: 'princeton-nlp/LLMBar',
    commit: '900616bff90b6c6c8e1681f7d079250637c55992',
    folder: 'Dataset/LLMBar/Natural',
    licence: 'MIT',
    files: [
      { name: 'dataset.json', sha256: 'f7127b7aa78104cb8e03a2b1b3ac0077e95b125714dd441a8ee63666145a3375' },
    ],
  },
};
