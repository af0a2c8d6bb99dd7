from .propp_wilson import NoCoalescenceError as NoCoalescenceError
from .propp_wilson import coalescence_times as coalescence_times
from .propp_wilson import perfect_samples as perfect_samples
