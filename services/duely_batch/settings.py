"""The batch service's settings."""

from urllib.parse import urlsplit

from pydantic import field_validator

from duely_chassis.settings import ServiceSettings, ServiceUrl


class BatchSettings(ServiceSettings):
    object_store: str
    runner_url: ServiceUrl

    @field_validator("object_store")
    @classmethod
    def _folder_or_bucket(cls, url: str) -> str:
        if not (url.startswith("file:///") or (url.startswith("s3://") and urlsplit(url).hostname)):
            raise ValueError("must be file:///path or s3://bucket/prefix")
        return url
