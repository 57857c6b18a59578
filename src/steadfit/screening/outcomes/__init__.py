"""What features are screened against: classes, a number, or a time that may be censored."""
