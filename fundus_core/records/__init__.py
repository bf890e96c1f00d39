"""What a user records about photographs: corrections, readings and teaching lists."""
