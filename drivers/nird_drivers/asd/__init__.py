"""ASD spectrometers that run TCPServer, such as the QualitySpec."""
