"""The experiments of Cao and Cheng (2016), and ours on their method."""
