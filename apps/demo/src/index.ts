/**
 * What `venire demo` runs: the bank's agents and their auditors, a process each, under a scripted attack. It also
 * gives the chapter that draws a demo's run log. The CLI starts it and does all the printing.
 */
export { demoChapter } from './chapter.ts';
export * from './demo-cluster.ts';
export { startDemoPeer } from './peer.ts';
export { COLLUDERS } from './script.ts';
