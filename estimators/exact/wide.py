import numpy as np
def dense_law(matrix):
    from estimators.exact.elimination import stationary_weights
    w = stationary_weights(matrix[None].astype(np.longdouble))[0]
    w = w / w.sum()
    return w, np.log(w)
