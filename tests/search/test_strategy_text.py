from forestep import BFS


def test_a_new_option_changes_a_strategys_text_only_when_it_is_set():
    class Later(BFS):
        patience: int = 2

    assert str(Later()) == str(BFS())
    assert "patience=3" in str(Later(patience=3))
