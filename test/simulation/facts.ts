/** What the judge remembers of one order, refund or product. None of it comes from Refloat's store. */
export class Facts {
  /** When reads last began to show something new for it. */
  changedAt = 0;
  /** A person discarded, cancelled or explained it, so Refloat owes it nothing more. */
  isWaived = false;
  /** How many repeats people have taken the risk of. */
  risks = 0;
  /** A read lagged past `readLag`. */
  wasHidden = false;
  emails = 0;
  /** The next three are what Refloat has been told, and so are lost with its store. */
  confirmedAt: number | undefined;
  accepted: { version: number; at: number } | undefined;
  /** When a run began that reported a true difference. */
  reportedAt: number | undefined;
  /** When its webhook was sent while Refloat was down. */
  missedAt: number | undefined;
  /** It was written between a backup and the restore of that backup. */
  isForgotten = false;

  forgetSince(backupAt: number): void {
    this.isForgotten ||= this.changedAt >= backupAt;
    if ((this.confirmedAt ?? 0) >= backupAt) this.confirmedAt = undefined;
    if ((this.accepted?.at ?? 0) >= backupAt) this.accepted = undefined;
    this.reportedAt = undefined;
  }
}
