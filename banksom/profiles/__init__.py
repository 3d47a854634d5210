"""What the clients of each segment do: profiles.csv, what sets them apart, and names."""
