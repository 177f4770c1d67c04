"""The experiments of Xiong et al. (2006), and ours on their method.

`validation` tests GMUP on proteins whose annotations are held out, and `discovery` applies it to unannotated ones.
"""
