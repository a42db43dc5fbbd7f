"""The rules that find mistakes in a config, and the fixes that they offer.

`checker.py` runs the rules, `rule_inputs.py` is what they may look at, and `findings.py` is what
they give. `catalog.py` lists the files that define rules, by family. `fix_all.py` applies fixes to
a file, and `imported_entries.py` to an entry that is in no file yet.
"""
