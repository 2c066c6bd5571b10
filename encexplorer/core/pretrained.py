"""Loading the sentence model, with errors that say what to do."""

from encexplorer.core.embedding import MODEL, MODEL_FILES, sentence_model
from encexplorer.errors import EncexplorerError


def require_sentence_model() -> None:
    try:
        sentence_model()
    except ImportError:
        raise EncexplorerError(
            "embedding needs ONNX Runtime and a tokenizer. Install them with: "
            "pip install 'encexplorer[embedding]'"
        ) from None
    except Exception as error:  # Each of the three libraries has errors of its own.
        raise EncexplorerError(
            f"The sentence model {MODEL} cannot be loaded ({' '.join(str(error).split())[:160]}). "
            "It is downloaded from huggingface.co on first use. Without a network, put its files "
            f"{' and '.join(MODEL_FILES)} in a folder, and name that folder in the environment "
            "variable ENCEXPLORER_EMBEDDING_FOLDER."
        ) from error
