"""Pretrained models turn sentences and pictures into vectors. Only `models.py` imports torch."""
