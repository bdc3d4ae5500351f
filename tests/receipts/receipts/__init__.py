"""Made-up payment receipts."""
