"""The measurements behind "make bench"; bench/run starts them."""
