"""Tree-based models: CART, random forests and gradient boosting."""
