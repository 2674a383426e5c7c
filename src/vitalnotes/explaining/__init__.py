"""What a prediction rests on, measured by editing charts and scoring them again."""
