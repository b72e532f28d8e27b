"""Ocean NIRQuest and Flame-NIR, through seabreeze."""
