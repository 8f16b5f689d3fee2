export interface ClusterOptions {
  cluster: string;
  json?: boolean;
}
