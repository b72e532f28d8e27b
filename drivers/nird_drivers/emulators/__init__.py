"""Stand-ins for instruments, fed by the simulator's physics. No driver imports them."""
