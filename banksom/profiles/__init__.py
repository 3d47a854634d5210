"""What the clients of each segment do: names, and profiles.csv."""
