"""What users do with methods: run, compare and check them."""
