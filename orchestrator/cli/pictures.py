from orchestrator.cli.saving import PlotOption as PlotOption
from orchestrator.cli.saving import save_picture as save_picture
