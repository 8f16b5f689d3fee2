export { demoChapter } from './chapter.ts';
export { DemoCluster, type DemoListener, type DemoRun, saidIn } from './demo-cluster.ts';
export { startDemoPeer } from './peer.ts';
export { COLLUDERS } from './script.ts';
