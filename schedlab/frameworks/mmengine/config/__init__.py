"""mmengine's Python configs as data, with where each value is written. Nothing in them is run."""
