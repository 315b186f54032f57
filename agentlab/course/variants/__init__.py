"""Give each learner the same exercises with names, rules and limits of their own."""
