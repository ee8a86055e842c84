import { findTemporal } from '../../dist/embedded/binary.js';

export default async function findOrInstallTemporal() {
  process.env.KEPT_TEMPORAL_CLI = await findTemporal(console.error);
}
