"""The third set: its own layouts and wording, in the script format of the second."""
