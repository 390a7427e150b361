"""Underwater acoustics: waveguides, their normal modes, and the fields that those carry.

Complex values follow `numpy.fft`: a signal is Re(X exp(+iωt)), so an outgoing wave is exp(-ikr),
with k = k_real - i k_imag. Depth is positive down, from a pressure-release surface.
"""
