export { demoChapter } from './chapter.ts';
export { type Audience, type DemoRun, Production, saidIn } from './demo-run.ts';
export { startCastMember } from './peer.ts';
export { COLLUDERS } from './script.ts';
