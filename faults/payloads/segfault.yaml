description: Dies of SIGSEGV at once.
ending: segfault
