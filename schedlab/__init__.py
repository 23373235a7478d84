"""schedlab: see what a stack of schedulers or a curriculum will do before you train."""
