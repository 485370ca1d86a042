"""One reader for each log format. A reader only turns lines into history events, and judges nothing."""
