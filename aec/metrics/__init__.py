"""What the stream measures about itself: levels, ERLE, diagnosis."""
