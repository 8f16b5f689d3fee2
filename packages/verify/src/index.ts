export {
  type ExportRow,
  type HistoryRow,
  readCertificates,
  verifierFor,
  verifyHistoryRow,
} from './export.ts';
export { readChain } from './roster-file.ts';
