"""Where a method goes wrong: its mistakes pair by pair, and the tables that sum them up."""
