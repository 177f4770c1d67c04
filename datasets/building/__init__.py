"""From files to a frozen split: match the ids, choose the targets, freeze the result."""
