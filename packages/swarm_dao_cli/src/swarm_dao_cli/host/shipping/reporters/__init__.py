"""What a check's own processes load, so that their test runners write a report. We only copy these files."""
