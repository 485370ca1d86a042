"""Many runs: choosing them, generating them, sharing them out and running them side by side."""
