"""One reader a log format. A reader only turns lines into history events; it judges nothing."""
