"""GMUP (Xiong et al. 2006): a small neural network weighs what a protein's partners, in many sources, are known for."""
