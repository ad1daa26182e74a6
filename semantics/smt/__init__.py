"""Hash-consed terms in a normal form. Constant operands fold, so the same code also evaluates."""
