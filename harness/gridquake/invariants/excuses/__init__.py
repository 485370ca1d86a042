"""Everything that can excuse a breach. `ledger.py` lists the excuses, and the kinds of breach that each covers."""
