"""What the folders on disk show of the work that was handed in and graded."""
