"""What the desk shows and answers: sessions, asks, their risk, and the register of nodes."""
