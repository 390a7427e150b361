"""The default estimator: a likelihood over normal modes, averaged over all that is uncertain.

`seas` tabulates the modes, `screen` scores a coarse grid of depth and range error, `search`
climbs the `likelihood` from its peaks, `misfit` checks what is left over, and `estimator`
decides how untidy a sea the track calls for.
"""
