"""From a method's predictions to its row: scores, intervals, strata and ties."""
