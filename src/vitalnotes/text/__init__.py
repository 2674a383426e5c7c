"""Notes to vectors: cleaning, chunks and encoders."""
