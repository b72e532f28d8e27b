"""OtO Photonics SW2520, through the vendor's library."""
